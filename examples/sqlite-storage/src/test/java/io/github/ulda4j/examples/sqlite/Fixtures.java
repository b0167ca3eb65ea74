package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.Resource;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** The stored databases of each format, and the lists of what they hold. */
final class Fixtures {
  private Fixtures() {}

  /** Copies a database into the directory, and returns what {@link #contents} should find. */
  static List<String> install(int format, Path directory) throws Exception {
    Path fixture = Path.of(Fixtures.class.getResource("/format-" + format).toURI());
    Files.copy(fixture.resolve("ulda.db"), directory.resolve("ulda.db"));
    return Files.readAllLines(fixture.resolve("records.txt"));
  }

  /** Returns a line for each record, with its version, owner and times if it has any of them. */
  static List<String> contents(SqliteStorage storage) throws Exception {
    List<PortableRecord> records = new ArrayList<>();
    storage.ownership().orElseThrow().export(null, records::add);
    List<String> lines = new ArrayList<>();
    for (PortableRecord record : records) {
      Resource row = record.resource();
      String line = row.id() + " " + sha256(row.witness()) + " " + sha256(row.payload());
      String more = " " + row.version() + " " + row.owner() + " " + record.writtenAt();
      String end = record.expiresAt() == null ? "" : " until " + record.expiresAt();
      lines.add((more.equals(" 0 null null") ? line : line + more) + end);
    }
    return lines;
  }

  private static String sha256(byte[] bytes) throws Exception {
    return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
  }
}
