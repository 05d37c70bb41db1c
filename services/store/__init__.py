"""The database: one module per group of tables, with the queries on them."""
