package io.github.ulda4j.cluster;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.WitnessChain;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * What one write makes of one record. The witness and every byte of the payload follow from these
 * numbers, and the payload begins with them, so whatever a server returns names its own origin.
 *
 * @param id the record, or 0 until its creation is acknowledged
 * @param chain the seed of the record's witnesses
 * @param age how many writes the record had before
 * @param write the number of the write
 * @param size the payload's length, or -1 for a deletion
 */
record Version(long id, long chain, long age, long write, int size) {
  /** Starts every payload, so that a proxy can tell a write from other traffic. */
  static final byte[] MARKER = "payload:".getBytes(US_ASCII);

  static final int SMALL = 64;

  /** Too much for an ordinary command, reply or notification. */
  static final int LARGE = 1_200_000;

  private static final int DELETED = -1;

  static Version first(long write, int index, int size) {
    return new Version(0, write * 64 + index, 0, write, size);
  }

  static Version of(Entry entry) {
    return of(entry, entry.payload().length);
  }

  /** Recognises a record from the start of its payload, and fails if any byte is wrong. */
  static Version of(Entry entry, int size) {
    byte[] start = entry.payload();
    ByteBuffer header = ByteBuffer.wrap(start).position(MARKER.length);
    Version version =
        new Version(entry.id(), header.getLong(), header.getLong(), header.getLong(), size);
    Entry expected = version.entry();
    if (!Arrays.equals(entry.witness(), expected.witness())
        || !Arrays.equals(start, 0, start.length, expected.payload(), 0, start.length)) {
      throw new AssertionError("damaged bytes in " + version);
    }
    return version;
  }

  Version next(long write, int size) {
    return new Version(id, chain, age + 1, write, size);
  }

  Version deletion(long write) {
    return next(write, DELETED);
  }

  Version withId(long id) {
    return new Version(id, chain, age, write, size);
  }

  boolean isDeletion() {
    return size == DELETED;
  }

  Entry entry() {
    byte[] witness = WitnessChain.seeded(WitnessChain.Mode.X, Long.toString(chain)).at(age);
    if (isDeletion()) {
      return Entry.deletion(id, witness);
    }
    byte[] payload = new byte[size];
    new SplittableRandom(write << 32 ^ chain).nextBytes(payload);
    ByteBuffer.wrap(payload).put(MARKER).putLong(chain).putLong(age).putLong(write);
    return new Entry(id, witness, payload);
  }
}
