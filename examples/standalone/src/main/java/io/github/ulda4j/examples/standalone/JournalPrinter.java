package io.github.ulda4j.examples.standalone;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.admin.Journal;
import io.github.ulda4j.storage.StorageException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;

/** The command {@code journal}: a consumer that prints each entry as one line of JSON. */
final class JournalPrinter implements JournalConsumer {
  private static final JsonFactory JSON = new JsonFactory();
  private static final Duration FOLLOW_PAUSE = Duration.ofMillis(200);
  private static final Duration OUTAGE_PAUSE = Duration.ofSeconds(2);

  private final Journal journal;
  private final String name;
  private final OutputStream output;
  private long missed;

  JournalPrinter(Journal journal, String name, OutputStream output) {
    this.journal = journal;
    this.name = name;
    this.output = output;
  }

  /** Prints what is waiting. A gap is a failure, so that a script cannot overlook it. */
  void print() throws IOException {
    try {
      journal.deliver(name, this);
    } catch (NoSuchElementException unregistered) {
      throw unregistered(journal);
    } catch (IOException | RuntimeException declared) {
      throw declared;
    } catch (Exception other) {
      throw new IOException(other.getMessage(), other);
    }
    if (missed > 0) {
      throw new IOException(missed + " entries were missing; the others have been printed");
    }
  }

  /** Goes on until the process is stopped, also through an outage of the storage. */
  void follow() throws IOException {
    while (true) {
      try {
        print();
        LockSupport.parkNanos(FOLLOW_PAUSE.toNanos());
      } catch (StorageException outage) {
        System.err.println("ulda4j: " + outage.getMessage() + "; trying again");
        LockSupport.parkNanos(OUTAGE_PAUSE.toNanos());
      }
    }
  }

  static IOException unregistered(Journal journal) {
    Set<String> names = new TreeSet<>(journal.lags().keySet());
    return new IOException(
        "no consumer has that name. A server adds one with --journal NAME"
            + (names.isEmpty() ? "" : ", and there are: " + String.join(", ", names)));
  }

  /** Each line is one write, so that a killed process leaves no half line in a pipe. */
  @Override
  public void accept(List<JournalEntry> entries) throws IOException {
    ByteArrayOutputStream lines = new ByteArrayOutputStream();
    for (JournalEntry entry : entries) {
      try (JsonGenerator json = JSON.createGenerator(lines)) {
        json.writeStartObject();
        json.writeStringField("action", entry.action().name().toLowerCase(Locale.ROOT));
        json.writeStringField("id", Long.toString(entry.id()));
        json.writeNumberField("version", entry.version());
        json.writeStringField("owner", entry.owner());
        json.writeStringField("principal", entry.principal());
        json.writeNumberField("size", entry.size());
        json.writeNumberField("previousSize", entry.previousSize());
        json.writeStringField("time", entry.time().toString());
        json.writeEndObject();
      }
      lines.write('\n');
      lines.writeTo(output);
      lines.reset();
    }
    output.flush();
  }

  @Override
  public void missed(long count) {
    missed += count;
    System.err.println(
        "ulda4j: " + count + " entries were dropped here, because " + name + " lagged too far");
  }
}
