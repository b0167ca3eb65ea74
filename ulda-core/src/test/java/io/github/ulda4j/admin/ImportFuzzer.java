package io.github.ulda4j.admin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.StorageException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The Jazzer target for imports. A file is either refused with nothing stored, or is exactly the
 * export of what was stored, after any lines of text. Each input is also tried with its checksums
 * put right.
 */
public final class ImportFuzzer {
  private ImportFuzzer() {}

  /** The working directory is the corpus. */
  public static void fuzzerInitialize() throws IOException {
    for (int count = 0; count <= Exports.SAMPLE.size(); count++) {
      Files.write(Path.of("seed" + count), Exports.fileOf(Exports.SAMPLE.subList(0, count)));
    }
    Files.write(Path.of("lifetimes"), Exports.fileOf(Exports.WITH_LIFETIMES));
  }

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    check(input);
    check(Exports.resealed(input));
  }

  private static void check(byte[] file) throws Exception {
    InMemoryStorage storage = new InMemoryStorage();
    try {
      Administration.of(storage).importFrom(new ByteArrayInputStream(file));
    } catch (IOException | StorageException refused) {
      if (!refused.getMessage().startsWith("nothing was imported: ")
          || !Exports.stored(storage).isEmpty()) {
        throw new AssertionError("a refusal gave no reason, or left records", refused);
      }
      return;
    }
    List<PortableRecord> records = new ArrayList<>();
    ExportReader reader =
        new ExportReader(
            new ByteArrayInputStream(file), new InMemoryStorage(), new Progress(count -> {}));
    for (PortableRecord record = reader.next(); record != null; record = reader.next()) {
      records.add(record);
    }
    byte[] export = withoutLeadingText(file);
    // A file of the first format is not what we write, and an expired record is not exported.
    boolean isExact =
        export[Exports.HEADER_BYTES - 1] == 1 || Arrays.equals(Exports.fileOf(records), export);
    records.removeIf(
        record -> record.expiresAt() != null && record.expiresAt().isBefore(Instant.now()));
    if (!isExact || !Exports.describe(records).equals(Exports.describe(Exports.stored(storage)))) {
      throw new AssertionError("an accepted file is not the export of what was stored");
    }
  }

  /** An import skips the lines that a JVM may have logged before the export began. */
  private static byte[] withoutLeadingText(byte[] file) {
    String magic = new String(ExportFormat.magic(), ISO_8859_1);
    return Arrays.copyOfRange(file, new String(file, ISO_8859_1).indexOf(magic), file.length);
  }
}
