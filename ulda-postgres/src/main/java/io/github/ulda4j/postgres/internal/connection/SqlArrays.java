package io.github.ulda4j.postgres.internal.connection;

import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;

/** Reads array columns that hold no null. */
public final class SqlArrays {
  private SqlArrays() {}

  /** Takes a null column for an empty array. */
  public static long[] longs(ResultSet row, int column) throws SQLException {
    Array array = row.getArray(column);
    return array == null
        ? new long[0]
        : Arrays.stream((Long[]) array.getArray()).mapToLong(n -> n).toArray();
  }

  public static int[] ints(ResultSet row, int column) throws SQLException {
    return Arrays.stream((Integer[]) row.getArray(column).getArray()).mapToInt(n -> n).toArray();
  }
}
