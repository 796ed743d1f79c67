"""What outlives a process: reviews and labels in SQL, their files, and a cache."""
