"""The numerical parts of `relight`: render a scan, fit its lights, weigh the result."""
