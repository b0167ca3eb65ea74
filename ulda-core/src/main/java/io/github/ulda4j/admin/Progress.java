package io.github.ulda4j.admin;

import io.github.ulda4j.storage.Resource;
import java.util.function.LongConsumer;

/** Counts the records of an export or import, and reports often enough for a display. */
final class Progress {
  private static final int RECORDS_PER_REPORT = 1024;
  private static final int BYTES_PER_REPORT = 8 << 20;

  private final LongConsumer listener;
  private long records;
  private long unreportedBytes;

  Progress(LongConsumer listener) {
    this.listener = listener;
  }

  void add(Resource resource) {
    records++;
    unreportedBytes += resource.payload().length;
    if (records % RECORDS_PER_REPORT == 0 || unreportedBytes >= BYTES_PER_REPORT) {
      report();
    }
  }

  void report() {
    unreportedBytes = 0;
    listener.accept(records);
  }

  long records() {
    return records;
  }
}
