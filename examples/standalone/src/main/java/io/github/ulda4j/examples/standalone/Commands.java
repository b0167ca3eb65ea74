package io.github.ulda4j.examples.standalone;

import static io.github.ulda4j.examples.standalone.Command.STANDARD_STREAM;
import static io.github.ulda4j.examples.standalone.Progress.records;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.admin.Journal;
import io.github.ulda4j.admin.Page;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Command}. Standard output gets only data, and standard error what was done. */
final class Commands {
  private static final int PAGE = 1000;

  private final Store store;
  private final Progress progress;

  private Commands(Store store, Progress progress) {
    this.store = store;
    this.progress = progress;
  }

  static void run(Command command, Store store) {
    if (store instanceof Store.Memory) {
      throw new IllegalArgumentException(
          "a command cannot reach a server's memory; give --data or --database");
    }
    try (Progress progress = new Progress()) {
      progress.show("Opening the storage...");
      new Commands(store, progress).run(command);
    } catch (IOException failure) {
      throw new UncheckedIOException("cannot " + command.task() + ": " + reason(failure), failure);
    }
  }

  private void run(Command command) throws IOException {
    if (command instanceof Command.Usage usage) {
      printUsage(usage.owner());
    } else if (command instanceof Command.Erase erase) {
      report("erased " + records(erase(erase.owner())) + " from " + store);
    } else if (command instanceof Command.Assign assign) {
      report("assigned " + records(assign(assign.owner(), assign.ids())) + " in " + store);
    } else if (command instanceof Command.Disconnect disconnect) {
      disconnect(disconnect.name());
      report("told the servers on " + store + " to drop the connections of that name");
    } else if (command instanceof Command.Export export) {
      report("exported " + records(export(export.file(), export.owner())) + " from " + store);
    } else if (command instanceof Command.Import source) {
      report("imported " + records(importFrom(source.file())) + " into " + store);
    } else if (command instanceof Command.PrintJournal print) {
      printJournal(print.consumer(), print.follows());
    } else if (command instanceof Command.RemoveConsumer remove) {
      removeConsumer(remove.consumer());
      report("removed the journal's consumer " + remove.consumer() + " from " + store);
    }
  }

  private void printJournal(String consumer, boolean follows) throws IOException {
    try (StorageAdapter storage = store.openToRead()) {
      progress.clear();
      JournalPrinter printer =
          new JournalPrinter(Administration.of(storage).journal(), consumer, StandardOutput.take());
      if (follows) {
        printer.follow();
      } else {
        printer.print();
      }
    }
  }

  private void removeConsumer(String consumer) throws IOException {
    try (StorageAdapter storage = store.openToRead()) {
      Journal journal = Administration.of(storage).journal();
      if (!journal.remove(consumer)) {
        throw JournalPrinter.unregistered(journal);
      }
    }
  }

  private void printUsage(@Nullable String owner) throws IOException {
    try (StorageAdapter storage = store.openToRead()) {
      Administration administration = Administration.of(storage);
      Iterator<OwnerUsage> owners =
          owner == null
              ? administration.listUsage(null, PAGE).andFollowing().iterator()
              : List.of(administration.usage(owner)).iterator();
      progress.clear();
      Writer lines = new BufferedWriter(new OutputStreamWriter(StandardOutput.take(), UTF_8));
      while (owners.hasNext()) {
        OwnerUsage usage = owners.next();
        lines.write(usage.owner() + "\t" + usage.records() + "\t" + usage.bytes() + "\n");
      }
      lines.flush();
    }
  }

  private long erase(String owner) {
    try (StorageAdapter storage = store.openExisting()) {
      return Administration.of(storage).erase(owner, progress.counting("Erased"));
    }
  }

  private long assign(String owner, List<Long> ids) throws IOException {
    try (StorageAdapter storage = store.openExisting()) {
      Administration administration = Administration.of(storage);
      if (ids.isEmpty()) {
        return assignUnowned(administration, owner);
      }
      requireStored(storage, ids);
      return administration.assign(owner, ids.stream().mapToLong(id -> id).toArray());
    }
  }

  /** A mistyped ID must not look like a record that was the owner's already. */
  private static void requireStored(StorageAdapter storage, List<Long> ids) throws IOException {
    long[] distinct = ids.stream().mapToLong(id -> id).distinct().toArray();
    List<@Nullable StoredWitness> stored;
    try {
      stored = storage.readWitnesses(distinct);
    } catch (Exception failure) {
      throw new IOException(failure.getMessage(), failure);
    }
    for (int i = 0; i < distinct.length; i++) {
      if (stored.get(i) == null) {
        throw new IOException(
            "ID number "
                + (ids.indexOf(distinct[i]) + 1)
                + " names no record, so none was assigned");
      }
    }
  }

  private long assignUnowned(Administration administration, String owner) {
    LongConsumer shown = progress.counting("Assigned");
    long assigned = 0;
    Optional<Page<RecordInfo>> page = Optional.of(administration.listByOwner(null, 0, 0, PAGE));
    for (; page.isPresent(); page = page.get().next()) {
      long[] ids = page.get().items().stream().mapToLong(RecordInfo::id).toArray();
      assigned += administration.assign(owner, ids);
      shown.accept(assigned);
    }
    return assigned;
  }

  private void disconnect(String name) {
    if (!(store instanceof Store.Postgres)) {
      throw new IllegalArgumentException(
          "SQLite cannot pass a disconnect on to a running server, as PostgreSQL can;"
              + " restart the server, which drops every connection");
    }
    try (StorageAdapter storage = store.openExisting()) {
      Administration.of(storage).disconnect(name);
    }
  }

  private long export(Path file, @Nullable String owner) throws IOException {
    if (file.equals(STANDARD_STREAM)) {
      if (progress.isOnTerminal()) {
        throw new IllegalArgumentException("an export is not text; redirect it, or name a file");
      }
      return export(StandardOutput.take(), owner);
    }
    try (NewFile target = new NewFile(file)) {
      long count = export(target.output(), owner);
      target.publish();
      return count;
    }
  }

  private long export(OutputStream output, @Nullable String owner) throws IOException {
    try (StorageAdapter storage = store.openToRead()) {
      return Administration.of(storage).exportTo(output, owner, progress.counting("Exported"));
    }
  }

  private long importFrom(Path file) throws IOException {
    try (InputStream input =
        file.equals(STANDARD_STREAM) ? System.in : Files.newInputStream(file)) {
      return store.fill(
          storage -> Administration.of(storage).importFrom(input, progress.counting("Read")));
    }
  }

  private void report(String line) {
    progress.clear();
    System.err.println("ulda4j: " + line);
  }

  /** The JDK's message for the first three failures is only a path, so they need one of ours. */
  private static @Nullable String reason(IOException failure) {
    if (failure instanceof FileAlreadyExistsException) {
      return "it exists already, and an export replaces no file";
    } else if (failure instanceof NoSuchFileException) {
      return "no such file or directory";
    } else if (failure instanceof AccessDeniedException) {
      return "permission denied";
    }
    return failure instanceof FileSystemException named ? named.getReason() : failure.getMessage();
  }
}
