"""One module per outside thing: web services, mail, the store and files."""
