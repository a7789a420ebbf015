"""What each subcommand does and prints."""
