def records(*deliveries):
    return [row for each in deliveries for part in each.parts for row in part.to_pylist()]
