package io.github.ulda4j.admin;

import static io.github.ulda4j.admin.Exports.SAMPLE;
import static io.github.ulda4j.admin.Exports.describe;
import static io.github.ulda4j.admin.Exports.fileOf;
import static io.github.ulda4j.admin.Exports.resealed;
import static io.github.ulda4j.admin.Exports.stored;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.sun.management.ThreadMXBean;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class ExportTest {
  private static final int FIRST_HEAD = Exports.HEADER_BYTES + 4;
  private static final int FIRST_BODY = FIRST_HEAD + Exports.HEAD_BYTES + 4;
  private static final byte[] ONE = {1};

  private final InMemoryStorage storage = new InMemoryStorage();

  @Test
  void theFixtureOfTheFirstFormatImportsWhole() throws Exception {
    try (InputStream fixture = getClass().getResourceAsStream("/export-format-1/records.ulda")) {
      byte[] file = fixture.readAllBytes();

      assertThat(importInto(storage, file)).isEqualTo(3);
      assertThat(describe(stored(storage))).isEqualTo(describe(SAMPLE));
    }
  }

  @Test
  void theFixtureOfTheSecondFormatImportsWholeAndIsWhatWeWrite() throws Exception {
    try (InputStream fixture = getClass().getResourceAsStream("/export-format-2/records.ulda")) {
      byte[] file = fixture.readAllBytes();

      assertThat(importInto(storage, file)).isEqualTo(3);
      assertThat(describe(stored(storage))).isEqualTo(describe(Exports.WITH_LIFETIMES));
      assertThat(fileOf(Exports.WITH_LIFETIMES)).isEqualTo(file);
    }
  }

  @Test
  void storageThatKeepsNoLifetimesRefusesAFileThatHasOne() throws Exception {
    StorageAdapter timeless =
        new ForwardingStorageAdapter(storage) {
          @Override
          public Optional<ExpiryStorage> expiry() {
            return Optional.empty();
          }
        };

    assertThatIOException()
        .isThrownBy(() -> importInto(timeless, fileOf(Exports.WITH_LIFETIMES)))
        .withMessageEndingWith(
            "record number 2 of the file has a lifetime, and this storage keeps none");
    assertThat(importInto(timeless, fileOf(SAMPLE))).isEqualTo(3);
  }

  @Property(seed = "1", tries = 200)
  void anyRecordsComeThroughUnchanged(@ForAll("records") List<PortableRecord> records)
      throws Exception {
    InMemoryStorage first = new InMemoryStorage();
    InMemoryStorage second = new InMemoryStorage();
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    importInto(first, fileOf(records));

    assertThat(Administration.of(first).exportTo(file)).isEqualTo(records.size());
    assertThat(importInto(second, file.toByteArray())).isEqualTo(records.size());
    assertThat(describe(stored(second))).isEqualTo(describe(records));
  }

  @Property(seed = "2", tries = 500)
  void aForgedFileIsRefusedOrStoredAsItReads(
      @ForAll("records") List<PortableRecord> records,
      @ForAll @IntRange(max = 100_000) int position,
      @ForAll byte value)
      throws Exception {
    byte[] file = fileOf(records);
    file[position % file.length] = value;

    ImportFuzzer.fuzzerTestOneInput(file);
  }

  @Provide
  Arbitrary<List<PortableRecord>> records() {
    return Combinators.combine(
            Arbitraries.longs().greaterOrEqual(1),
            Arbitraries.bytes().array(byte[].class).ofMinSize(1).ofMaxSize(167),
            Arbitraries.bytes().array(byte[].class).ofMaxSize(300),
            Arbitraries.longs().between(0, 1L << 62),
            Arbitraries.of("a", "Zoë 🦊", "x".repeat(512)).injectNull(0.3),
            Arbitraries.longs().between(0, 1L << 47))
        .as(
            (id, witness, payload, version, owner, time) ->
                new PortableRecord(
                    new Resource(id, witness, payload, version, owner),
                    owner == null ? null : Instant.ofEpochMilli(time)))
        .list()
        .ofMaxSize(8)
        .uniqueElements(record -> record.resource().id());
  }

  @Test
  void anExportOfOneOwnerHoldsOnlyItsRecords() throws Exception {
    importInto(storage, fileOf(SAMPLE));
    ByteArrayOutputStream file = new ByteArrayOutputStream();

    assertThat(Administration.of(storage).exportTo(file, "zoë")).isEqualTo(1);
    assertThat(file.toByteArray()).isEqualTo(fileOf(SAMPLE.subList(2, 3)));
  }

  @Test
  void aFileThatIsCutAnywhereIsRefused() throws Exception {
    byte[] file = fileOf(SAMPLE);
    for (int length = 0; length < file.length; length++) {
      assertRefused(Arrays.copyOf(file, length), "cut short");
    }
  }

  /** A damaged length that was believed would end as a cut file or as a record too large. */
  @Test
  void anyFlippedBitIsRefusedBeforeItIsBelieved() throws Exception {
    byte[] whole = fileOf(SAMPLE);
    for (int bit = 0; bit < whole.length * 8; bit++) {
      byte[] file = whole.clone();
      file[bit / 8] ^= (byte) (1 << bit % 8);
      assertRefused(file, bit / 8 < 16 ? "not a ulda4j export" : "damaged");
    }
  }

  @Test
  void aFileThatLacksAWholeRecordIsRefused() throws Exception {
    byte[] whole = fileOf(SAMPLE);
    int second = FIRST_BODY + 5;
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    file.write(whole, 0, FIRST_HEAD);
    file.write(whole, second, whole.length - second);

    assertRefused(file.toByteArray(), "damaged after 0 records");
    assertRefused(resealed(file.toByteArray()), "damaged after 2 records");
  }

  @Test
  void aForeignANewerAndALongerFileAreEachToldApart() throws Exception {
    byte[] file = fileOf(SAMPLE);
    assertRefused("SQLite format 3".getBytes(UTF_8), "not a ulda4j export");
    assertRefused(Arrays.copyOf(file, file.length + 1), "goes on after the end");
    file[19] = 3;
    assertRefused(resealed(file), "newer release wrote the file (export format 3;");
  }

  @Test
  void aForgedLengthIsNotAllocated() throws Exception {
    byte[] file = fileOf(SAMPLE);
    ByteBuffer.wrap(file).putInt(FIRST_HEAD + 28, Integer.MAX_VALUE - 8);
    ThreadMXBean thread = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = thread.getCurrentThreadAllocatedBytes();

    assertRefused(resealed(file), "cut short");
    assertThat(thread.getCurrentThreadAllocatedBytes() - before).isLessThan(256 << 20);
  }

  @Test
  void whatTheServerWouldNotStoreIsRefused() throws Exception {
    assertInvalid(new Resource(0, ONE, ONE), null, "ID");
    assertInvalid(new Resource(-5, ONE, ONE), null, "ID");
    assertInvalid(new Resource(9, new byte[0], ONE), null, "witness");
    assertInvalid(new Resource(9, new byte[168], ONE), null, "witness");
    assertInvalid(new Resource(9, ONE, ONE, -1), null, "version");
    assertInvalid(new Resource(9, ONE, ONE, Long.MAX_VALUE), null, "version");
    assertInvalid(new Resource(9, ONE, ONE), Instant.ofEpochMilli(1), "time");
    assertInvalid(new Resource(9, ONE, ONE, 0, "a"), Instant.ofEpochMilli(-1), "time");
    assertInvalid(new Resource(9, ONE, ONE, 0, "a"), Instant.ofEpochMilli(1L << 48), "time");
    assertInvalid(new Resource(9, ONE, ONE, 0, "a\tb"), Instant.EPOCH, "owner");
    assertInvalid(new Resource(9, ONE, ONE, 0, "a".repeat(513)), Instant.EPOCH, "owner");

    assertRefused(
        fileOf(
            List.of(
                new PortableRecord(
                    new Resource(9, ONE, ONE), null, Instant.ofEpochMilli(1L << 48)))),
        "invalid time of expiry");
    byte[] notUtf8 = fileOf(SAMPLE.subList(2, 3));
    notUtf8[FIRST_BODY + 2] = (byte) 0xFF;
    assertRefused(resealed(notUtf8), "invalid owner");
  }

  @Test
  void aRecordMayBeAsLargeAsTheStorageStatesAndNoLarger() throws Exception {
    assertThatIOException()
        .isThrownBy(() -> importInto(limitedTo(255), fileOf(SAMPLE)))
        .withMessageEndingWith("has 256 bytes, and this storage takes at most 255");

    assertThat(importInto(limitedTo(256), fileOf(SAMPLE))).isEqualTo(3);
  }

  @Test
  void linesThatTheJvmLoggedBeforeAnExportArePassedOver() throws Exception {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    file.write("[0.003s][info][gc] Using G1\n\nulda4j-export\r\n".getBytes(UTF_8));
    assertRefused(file.toByteArray(), "not a ulda4j export");

    file.write(fileOf(SAMPLE));

    assertThat(importInto(storage, file.toByteArray())).isEqualTo(3);
  }

  @Test
  void anImportOverwritesNothing() throws Exception {
    List<PortableRecord> own = List.of(new PortableRecord(new Resource(2, ONE, ONE), null));
    importInto(storage, fileOf(own));

    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(() -> importInto(storage, fileOf(SAMPLE)));
    assertThat(describe(stored(storage))).isEqualTo(describe(own));
  }

  @Test
  void progressIsReportedOnTheWayAndAtTheEnd() throws Exception {
    List<Long> reports = new ArrayList<>();
    Administration administration = Administration.of(storage);

    administration.importFrom(new ByteArrayInputStream(fileOf(many())), reports::add);
    administration.exportTo(new ByteArrayOutputStream(), null, reports::add);

    assertThat(reports).containsExactly(1024L, 2048L, 2500L, 1024L, 2048L, 2500L);
  }

  @Test
  void anExportThatFailsLeavesAFileThatIsRefused() throws Exception {
    InMemoryStorage source = new InMemoryStorage();
    importInto(source, fileOf(many()));
    ByteArrayOutputStream file = new ByteArrayOutputStream();

    assertThatIllegalStateException()
        .isThrownBy(() -> Administration.of(source).exportTo(file, null, ExportTest::failLate));

    assertThat(file.size()).isPositive();
    assertRefused(file.toByteArray(), "cut short");
  }

  private static void failLate(long records) {
    if (records > 2000) {
      throw new IllegalStateException("cancelled");
    }
  }

  private static List<PortableRecord> many() {
    return LongStream.rangeClosed(1, 2500)
        .mapToObj(id -> new PortableRecord(new Resource(id, ONE, ONE), null))
        .toList();
  }

  private StorageAdapter limitedTo(long bytes) {
    return new ForwardingStorageAdapter(storage) {
      @Override
      public long maxRecordBytes() {
        return bytes;
      }
    };
  }

  private void assertInvalid(Resource resource, Instant time, String field) throws Exception {
    assertRefused(
        fileOf(List.of(SAMPLE.get(0), new PortableRecord(resource, time))),
        "record number 2 of the file has an invalid " + field);
  }

  private void assertRefused(byte[] file, String reason) throws Exception {
    assertThatIOException()
        .isThrownBy(() -> importInto(storage, file))
        .withMessageContaining(reason);
    assertThat(stored(storage)).isEmpty();
  }

  private static long importInto(StorageAdapter target, byte[] file) throws IOException {
    return Administration.of(target).importFrom(new ByteArrayInputStream(file));
  }
}
