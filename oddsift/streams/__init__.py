"""Live rows: their sources, made-up anomalies, rolling features, events and webhooks."""
