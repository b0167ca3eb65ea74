package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.sql.SQLException;

/**
 * A database that a server may be using. Each read has a new connection and looks at the schema's
 * version in its own snapshot, because the server may be upgraded between two of them.
 */
final class ReadOnlyDatabase implements Transactions {
  private static final String NO_DATABASE = "it holds no database";

  private final Path file;
  private volatile boolean closed;

  private ReadOnlyDatabase(Path file) {
    this.file = file;
  }

  static ReadOnlyDatabase open(Path directory) {
    ReadOnlyDatabase database = new ReadOnlyDatabase(directory.resolve(Database.FILE));
    try {
      Files.readAttributes(database.file, BasicFileAttributes.class);
      NativeLibrary.load(directory);
    } catch (NoSuchFileException e) {
      throw Database.unusable(directory, StorageException.unavailable(NO_DATABASE));
    } catch (IOException e) {
      throw Database.unusable(directory, e);
    }
    try {
      ForeignDatabase.refuse(database.file);
      return database.scan(session -> database);
    } catch (SQLException | StorageException e) {
      throw Database.unusable(directory, e);
    }
  }

  @Override
  public <T> T read(Session.Work<T> work) {
    return scan(work);
  }

  @Override
  public <T> T scan(Session.Work<T> work) {
    if (closed) {
      throw Session.closed();
    }
    try (Session reader = Session.readOnly(file.toUri())) {
      return reader.read(
          session -> {
            beginSnapshot(session);
            return work.run(session);
          });
    }
  }

  private static void beginSnapshot(Session session) throws SQLException {
    session.update("BEGIN");
    int version = Database.knownVersion(session, Schema.MIGRATIONS);
    if (version == 0) {
      throw StorageException.unavailable(NO_DATABASE);
    }
    if (version == 1) {
      session.script(Schema.STAND_INS_FOR_VERSION_1);
    }
  }

  @Override
  public <T> T write(long bytes, Session.Work<T> work) {
    throw readOnly();
  }

  @Override
  public <T> T writeEvenIfFull(Session.Work<T> work) {
    throw readOnly();
  }

  @Override
  public void checkWritable() {
    throw readOnly();
  }

  private static StorageException readOnly() {
    return StorageException.unavailable("the storage was opened read-only");
  }

  @Override
  public void close() {
    closed = true;
  }
}
