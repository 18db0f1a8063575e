"""A term's gradebook: lms/ reads, ledger/ keeps, totals/ works out, and pages/ shows."""
