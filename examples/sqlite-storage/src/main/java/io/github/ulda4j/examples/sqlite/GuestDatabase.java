package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;

/**
 * Lets a journal's consumer move its position in a database that a server may be using. SQLite's
 * own lock keeps the two writers apart, and a position takes no new page.
 */
record GuestDatabase(Path directory, ReadOnlyDatabase reader) implements Transactions {
  @Override
  public <T> T read(Session.Work<T> work) {
    return reader.read(work);
  }

  @Override
  public <T> T scan(Session.Work<T> work) {
    return reader.scan(work);
  }

  @Override
  public <T> T write(long bytes, Session.Work<T> work) {
    return writeEvenIfFull(work);
  }

  @Override
  public <T> T writeEvenIfFull(Session.Work<T> work) {
    try (Session writer = Session.durable(directory.resolve(DataFiles.DATABASE).toUri())) {
      DataFiles.prepare(directory);
      writer.update("BEGIN IMMEDIATE");
      Database.knownVersion(writer, Schema.MIGRATIONS);
      T result = work.run(writer);
      writer.update("COMMIT");
      return result;
    } catch (IOException e) {
      throw Database.unusable(directory, e);
    } catch (SQLException e) {
      throw StorageException.unknown("SQLite could not write: " + e.getMessage());
    }
  }

  @Override
  public void checkWritable() {
    writeEvenIfFull(session -> true);
  }

  @Override
  public void close() {
    reader.close();
  }
}
