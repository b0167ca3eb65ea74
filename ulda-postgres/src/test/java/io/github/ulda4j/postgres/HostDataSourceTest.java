package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageException.Kind;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HostDataSourceTest extends Fixtures {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPoolOfOneIsEnoughAndItsConnectionComesBackUnchanged(boolean autoCommit) throws Exception {
    HikariDataSource pool = poolOfOne();
    pool.setAutoCommit(autoCommit);
    pool.setTransactionIsolation("TRANSACTION_SERIALIZABLE");
    String before = session(pool);
    PostgresStorage storage = closeLater(PostgresStorage.open(pool));
    Watcher watcher = watch(storage);
    long id = create(storage, "old");
    Mutation stale = update(storage, id, "stale");

    write(open(), id, "theirs");
    assertThat(storage.apply(List.of(stale))).isFalse();
    assertThat(storage.apply(List.of(update(storage, id, new byte[9 << 20])))).isTrue();
    assertThat(read(storage, id).payload()).hasSize(9 << 20);
    watcher.awaitVersions(1L);
    storage.close();

    assertThat(session(pool)).isEqualTo(before);
    assertThat(database.count("ulda_resources WHERE version = 2")).isOne();
  }

  @Test
  void losingARaceIsStaleEvenWhereTransactionsAreSerializable() throws Exception {
    HikariDataSource pool = poolOfOne();
    pool.setTransactionIsolation("TRANSACTION_SERIALIZABLE");
    PostgresStorage storage = closeLater(PostgresStorage.open(pool));
    Mutation update = update(storage, create(storage, "old"), "loser");
    Connection winner = hold("UPDATE ulda_resources SET version = 1");

    Future<Boolean> applied = inBackground(() -> storage.apply(List.of(update)));
    await().until(() -> runningWrites() == 2);
    winner.commit();

    assertThat(applied.get()).isFalse();
  }

  @Test
  void wrappersThatHideTheDriverAndResetNothingWork() throws Exception {
    Connection only = closeLater(database.dataSource().getConnection());
    only.setAutoCommit(false);
    DataSource source =
        (DataSource)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {DataSource.class},
                (proxy, method, arguments) -> opaque(only, Connection.class));
    PostgresStorage storage = closeLater(PostgresStorage.open(source));
    long id = create(storage, "old");

    write(storage, id, "new");
    storage.close();

    assertThat(only.getAutoCommit()).isFalse();
    assertThat(payload(open(), id)).isEqualTo("new");
  }

  @Test
  void aSourceThatKeepsACallWaitingIsUnavailable() throws Exception {
    HikariDataSource pool = poolOfOne();
    pool.setConnectionTimeout(0);
    PostgresStorage storage =
        openWithShortCalls(database.url(), () -> PostgresStorage.open(pool, SHORT_CALLS));
    Connection taken = pool.getConnection();

    assertThat(failure(() -> create(storage, "refused")).kind()).isEqualTo(Kind.UNAVAILABLE);
    taken.close();
    assertThat(payload(storage, create(storage, "later"))).isEqualTo("later");
  }

  private HikariDataSource poolOfOne() {
    HikariDataSource pool = closeLater(new HikariDataSource());
    pool.setDataSource(database.dataSource());
    pool.setMaximumPoolSize(1);
    return pool;
  }

  private static String session(DataSource pool) throws SQLException {
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement();
        ResultSet row =
            statement.executeQuery(
                """
                SELECT pg_backend_pid() || string_agg(name || setting, ' ' ORDER BY name)
                FROM pg_settings WHERE name NOT LIKE 'plpgsql.%'""")) {
      row.next();
      return row.getString(1) + connection.getNetworkTimeout();
    }
  }

  /** Wraps a connection, which is never really closed, and its statements. */
  private static Object opaque(Object target, Class<?> type) {
    return Proxy.newProxyInstance(
        HostDataSourceTest.class.getClassLoader(),
        new Class<?>[] {type},
        (proxy, method, arguments) -> {
          String name = method.getName();
          if (name.equals("unwrap")) {
            throw new SQLException("not a wrapper");
          }
          if (name.equals("isWrapperFor") || (name.equals("close") && type == Connection.class)) {
            return false;
          }
          try {
            Object result = method.invoke(target, arguments);
            return result instanceof Statement ? opaque(result, method.getReturnType()) : result;
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        });
  }
}
