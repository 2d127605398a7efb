"""The .bovw file: several studies of one dataset, with their audits and the user's edits."""
