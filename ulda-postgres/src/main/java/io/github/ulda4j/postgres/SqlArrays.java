package io.github.ulda4j.postgres;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;

/** Reads array columns that hold no null. */
final class SqlArrays {
  private SqlArrays() {}

  static long[] longs(ResultSet row, int column) throws SQLException {
    return Arrays.stream((Long[]) row.getArray(column).getArray()).mapToLong(n -> n).toArray();
  }

  static int[] ints(ResultSet row, int column) throws SQLException {
    return Arrays.stream((Integer[]) row.getArray(column).getArray()).mapToInt(n -> n).toArray();
  }
}
