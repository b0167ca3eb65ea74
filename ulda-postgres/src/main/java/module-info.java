/** Durable storage on PostgreSQL, shared by any number of servers. */
@SuppressWarnings("requires-automatic")
module io.github.ulda4j.postgres {
  requires transitive io.github.ulda4j;
  requires transitive java.sql;
  requires static com.google.errorprone.annotations;
  requires com.zaxxer.hikari;
  requires java.naming;
  requires jdk.net;
  requires org.postgresql.jdbc;
  requires org.slf4j;

  exports io.github.ulda4j.postgres;

  // The driver creates our socket factories by reflection.
  exports io.github.ulda4j.postgres.internal.socket to
      org.postgresql.jdbc;
}
