"""What the workflow's rules call: files in, files out."""
