"""From a ranked list to findings: groups, rules, similar rows, selections and the report."""
