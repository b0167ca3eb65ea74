package io.github.ulda4j.checks;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.testkit.StorageAdapterContract;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import javax.sql.DataSource;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.io.TempDir;

/** The JDBC adapter of docs/plugins.md, compiled from that page, keeps the storage contract. */
class ManualsAdapterTest {
  private static final String PAGE = "docs/plugins.md";

  @TempDir static Path directory;
  private static URLClassLoader loader;
  private static TestDatabase database;
  private static HikariDataSource postgres;
  private static HikariDataSource sqlite;

  @BeforeAll
  static void compileAndCreateTables() throws Exception {
    String page = Files.readString(Project.ROOT.resolve(PAGE));
    String code =
        Snippet.in(PAGE, page).stream()
            .map(Snippet::code)
            .filter(snippet -> snippet.contains("record JdbcStorage"))
            .findAny()
            .orElseThrow();
    Path source = Files.writeString(directory.resolve("JdbcStorage.java"), code);
    assertThat(
            ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", source + ""))
        .isZero();
    loader = new URLClassLoader(new URL[] {directory.toUri().toURL()});

    database = TestDatabase.create();
    postgres = new HikariDataSource();
    postgres.setDataSource(database.dataSource());
    sqlite = new HikariDataSource();
    sqlite.setJdbcUrl(
        "jdbc:sqlite:" + directory.resolve("db") + "?journal_mode=WAL&busy_timeout=60000");
    String table =
        page.lines().filter(line -> line.startsWith("CREATE TABLE")).findAny().orElseThrow();
    for (DataSource pool : new DataSource[] {postgres, sqlite}) {
      try (Connection connection = pool.getConnection();
          Statement statement = connection.createStatement()) {
        statement.execute(table);
      }
    }
  }

  @AfterAll
  static void close() throws Exception {
    sqlite.close();
    postgres.close();
    database.close();
    loader.close();
  }

  @Nested
  class OnPostgres extends StorageAdapterContract {
    @Override
    protected StorageAdapter openStorage() throws Exception {
      return open(postgres);
    }
  }

  @Nested
  class OnSqlite extends StorageAdapterContract {
    @Override
    protected StorageAdapter openStorage() throws Exception {
      return open(sqlite);
    }
  }

  private static StorageAdapter open(DataSource pool) throws Exception {
    return (StorageAdapter)
        loader.loadClass("JdbcStorage").getConstructor(DataSource.class).newInstance(pool);
  }
}
