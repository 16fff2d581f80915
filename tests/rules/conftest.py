from database_support import database, duck, postgresql, postgresql_url, trino, trino_url  # noqa: F401
