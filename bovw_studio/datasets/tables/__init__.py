"""Label tables: a file gives sheets, a sheet gets a header, and its columns get roles."""
