databaseChangeLog:
  - include:
      file: db/migration/V1__first.sql
