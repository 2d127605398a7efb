"""How values reach the disk: atomic files, archives of JSON and arrays, and the cache."""
