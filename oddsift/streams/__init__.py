"""Where rows come from besides files."""
