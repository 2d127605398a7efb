"""The images that break a finding's pattern, and how the model does on them."""

import numpy as np

from bovw_studio.arrays import Ints
from bovw_studio.checks.findings import Finding
from bovw_studio.reliance.audit import Audit, check_input
from bovw_studio.study.study import Study
from bovw_studio.study.subgroups import Subgroup


def exceptions_to(study: Study, audit: Audit, finding: Finding) -> Ints:
    """Return the rows of the finding's category that break its pattern."""
    return finding.intervention.exceptions(finding, check_input(study, audit=audit))


def typical_and_exceptions(study: Study, audit: Audit, finding: Finding) -> list[Subgroup]:
    """The accuracy on the test images of each sort that has any."""
    test = np.flatnonzero(study.design.split.test)
    right = study.test_labels(audit.classifier) == study.dataset.labels[test]
    groups, found = study.design.split.groups[test], []
    sorts = {"typical": finding.images, "exceptions": exceptions_to(study, audit, finding)}
    for name, rows in sorts.items():
        if (own := np.isin(test, rows)).any():
            found.append(Subgroup.of(name, finding.category, right[own], groups[own]))
    return found
