import os
import subprocess
import sys

import pytest

# In place of the library, so that a failure sends nothing.
ONNX_RUNTIME = "import os; print(os.environ.get('ORT_DISABLE_TELEMETRY'), flush=True); os._exit(0)"


@pytest.mark.parametrize("module", ["predictors.onnx_files.session", "features.networks.runtime"])
def test_telemetry_is_off_before_onnx_runtime_is_imported(module, tmp_path):
    """A Dask worker starts as this process does, with none of the program's environment."""
    (tmp_path / "onnxruntime.py").write_text(ONNX_RUNTIME)
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0", "PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-c", f"import bovw_studio.{module}, onnxruntime"]
    assert subprocess.check_output(command, env=environment, text=True).strip() == "1"
