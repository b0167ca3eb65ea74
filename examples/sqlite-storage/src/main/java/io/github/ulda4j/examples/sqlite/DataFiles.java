package io.github.ulda4j.examples.sqlite;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

/**
 * The files of a data directory, and who owns them. An administrator often runs a command as
 * another user than the server, and must leave nothing behind that the server cannot write.
 */
final class DataFiles {
  static final String DATABASE = "ulda.db";
  static final String LOG = DATABASE + "-wal";
  static final String LOG_INDEX = DATABASE + "-shm";
  static final String LOCK = "ulda.lock";
  static final String RESERVE = "ulda.reserve";

  private DataFiles() {}

  /**
   * Creates what is missing. Root gives a new directory and database to the owner of the directory
   * that holds them, and the other files to the database's owner, as SQLite does with its log.
   */
  static void prepare(Path directory) throws IOException {
    if (!hasOwners(directory)) {
      Files.createDirectories(directory);
      return;
    }
    createDirectory(directory.toAbsolutePath());
    Path database = directory.resolve(DATABASE);
    createFile(database, directory);
    createFile(directory.resolve(LOCK), database);
    createFile(directory.resolve(RESERVE), database);
    for (String name : List.of(DATABASE, LOG, LOG_INDEX, LOCK, RESERVE)) {
      Path file = directory.resolve(name);
      if (!Files.isWritable(file) && Files.exists(file)) {
        throw new IOException(
            name + " belongs to " + Files.getOwner(file) + ", and this user may not write it");
      }
    }
  }

  static String consumerLock(String name) {
    return "ulda.journal-" + name + ".lock";
  }

  /** Creates a file if it is missing, and gives it to the database's owner. */
  static void prepareBeside(Path directory, String name) throws IOException {
    if (hasOwners(directory)) {
      createFile(directory.resolve(name), directory.resolve(DATABASE));
    }
  }

  /** Returns whether the files that SQLite creates for this process would be the owner's. */
  static boolean canCreateForOwnerOf(Path database) {
    if (!hasOwners(database)) {
      return true;
    }
    try {
      Path probe = Files.createTempFile(database.toAbsolutePath().getParent(), "ulda-", ".tmp");
      try {
        return giveToOwnerOf(database, probe);
      } finally {
        Files.delete(probe);
      }
    } catch (IOException notWritable) {
      return false;
    }
  }

  private static boolean hasOwners(Path path) {
    return path.getFileSystem().supportedFileAttributeViews().contains("posix");
  }

  private static void createDirectory(Path directory) throws IOException {
    if (Files.isDirectory(directory)) {
      return;
    }
    Path parent = requireNonNull(directory.getParent());
    createDirectory(parent);
    Files.createDirectories(directory); // Unlike createDirectory, it lets two servers race.
    giveToOwnerOf(parent, directory);
    // SQLite syncs the data directory, but a power cut could still take that out of its parent.
    try (FileChannel entries = FileChannel.open(parent)) {
      entries.force(true);
    } catch (IOException unsupported) {
      // Some file systems cannot sync a directory. SQLite ignores that too.
    }
  }

  private static void createFile(Path file, Path model) throws IOException {
    try {
      Files.createFile(
          file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-r--r--")));
      giveToOwnerOf(model, file);
    } catch (FileAlreadyExistsException expected) {
      // It keeps the owner that it has.
    }
  }

  /** Returns false if the file stays another user's, since only root may give files away. */
  private static boolean giveToOwnerOf(Path model, Path file) throws IOException {
    PosixFileAttributes wanted = Files.readAttributes(model, PosixFileAttributes.class);
    PosixFileAttributeView view =
        Files.getFileAttributeView(file, PosixFileAttributeView.class, NOFOLLOW_LINKS);
    try {
      if (!view.getOwner().equals(wanted.owner())) {
        view.setOwner(wanted.owner());
        view.setGroup(wanted.group());
      }
      return true;
    } catch (FileSystemException notPermitted) {
      return false;
    }
  }
}
