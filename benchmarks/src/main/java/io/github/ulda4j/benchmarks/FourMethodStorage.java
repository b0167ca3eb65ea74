package io.github.ulda4j.benchmarks;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.ResourceIds;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** An adapter as a user writes it: plain JDBC, a transaction for each write, and the defaults. */
final class FourMethodStorage implements StorageAdapter {
  private static final String TABLE =
      "CREATE TABLE records (id bigint PRIMARY KEY, witness bytea, payload bytea)";
  private static final String READ =
      """
      SELECT witness, length(payload), CASE WHEN sum(length(payload)) OVER () <= ? THEN payload END
      FROM unnest(?) WITH ORDINALITY wanted (id, place) LEFT JOIN records USING (id) ORDER BY place""";
  private static final String INSERT = "INSERT INTO records VALUES (?, ?, ?)";
  private static final String UPDATE =
      "UPDATE records SET witness = ?, payload = ? WHERE id = ? AND witness = ?";
  private static final String DELETE = "DELETE FROM records WHERE id = ? AND witness = ?";

  private record Row(byte @Nullable [] witness, long size, byte @Nullable [] payload) {}

  private final DataSource pool;

  FourMethodStorage(DataSource pool) throws SQLException {
    this.pool = pool;
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(TABLE);
    }
  }

  @Override
  public ReadResult read(long[] ids, long maxBytes) throws SQLException {
    List<Row> rows = select(ids, maxBytes);
    if (rows.stream().mapToLong(Row::size).sum() > maxBytes) {
      return new ReadResult.Sizes(
          rows.stream()
              .mapToLong(row -> row.witness == null ? ReadResult.Sizes.ABSENT : row.size)
              .toArray());
    }
    List<@Nullable Resource> resources = new ArrayList<>();
    for (Row row : rows) {
      long id = ids[resources.size()];
      resources.add(
          row.witness == null ? null : new Resource(id, row.witness, requireNonNull(row.payload)));
    }
    return new ReadResult.Rows(resources);
  }

  @Override
  public List<@Nullable StoredWitness> readWitnesses(long[] ids) throws SQLException {
    List<@Nullable StoredWitness> witnesses = new ArrayList<>();
    for (Row row : select(ids, -1)) {
      witnesses.add(row.witness == null ? null : new StoredWitness(row.witness));
    }
    return witnesses;
  }

  @Override
  public long[] create(List<NewResource> batch) throws SQLException {
    long[] ids = LongStream.generate(ResourceIds::random).limit(batch.size()).toArray();
    try (Connection connection = pool.getConnection();
        PreparedStatement insert = connection.prepareStatement(INSERT)) {
      connection.setAutoCommit(false);
      for (int i = 0; i < ids.length; i++) {
        bind(insert, ids[i], batch.get(i).witness(), batch.get(i).payload()).addBatch();
      }
      insert.executeBatch();
      connection.commit();
    }
    return ids;
  }

  /** The pool rolls back what has not been committed. */
  @Override
  public boolean apply(List<Mutation> batch) throws SQLException {
    try (Connection connection = pool.getConnection();
        PreparedStatement updates = connection.prepareStatement(UPDATE);
        PreparedStatement deletes = connection.prepareStatement(DELETE)) {
      connection.setAutoCommit(false);
      for (Mutation mutation : batch) {
        byte[] expected = mutation.expected().witness();
        if (mutation instanceof Mutation.Update update) {
          bind(updates, update.witness(), update.payload(), update.id(), expected).addBatch();
        } else {
          bind(deletes, mutation.id(), expected).addBatch();
        }
      }
      int rows =
          IntStream.of(updates.executeBatch()).sum() + IntStream.of(deletes.executeBatch()).sum();
      if (rows == batch.size()) {
        connection.commit();
      }
      return rows == batch.size();
    }
  }

  private List<Row> select(long[] ids, long maxBytes) throws SQLException {
    try (Connection connection = pool.getConnection();
        PreparedStatement read = connection.prepareStatement(READ);
        ResultSet found = bind(read, maxBytes, ids).executeQuery()) {
      List<Row> rows = new ArrayList<>();
      while (found.next()) {
        rows.add(new Row(found.getBytes(1), found.getLong(2), found.getBytes(3)));
      }
      return rows;
    }
  }

  private static PreparedStatement bind(PreparedStatement statement, Object... values)
      throws SQLException {
    for (int i = 0; i < values.length; i++) {
      statement.setObject(i + 1, values[i]);
    }
    return statement;
  }
}
