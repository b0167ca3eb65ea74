package io.github.ulda4j.examples.standalone;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** A file that gets its name only once it is whole and on the disk, and never replaces another. */
final class NewFile implements AutoCloseable {
  private final Path name;
  private final Path draft;
  private final FileChannel channel;

  /** The draft is a temporary file, so only its owner can read it. */
  NewFile(Path name) throws IOException {
    if (Files.exists(name, LinkOption.NOFOLLOW_LINKS)) {
      throw new FileAlreadyExistsException(name.toString());
    }
    this.name = name;
    draft = Files.createTempFile(name.toAbsolutePath().getParent(), "ulda-export-", ".partial");
    // SIGTERM and Ctrl-C end the JVM without a call of close.
    draft.toFile().deleteOnExit();
    channel = FileChannel.open(draft, StandardOpenOption.WRITE);
  }

  OutputStream output() {
    return Channels.newOutputStream(channel);
  }

  /** Fails if another file has taken the name meanwhile. */
  void publish() throws IOException {
    channel.force(true);
    channel.close();
    Files.move(draft, name);
    // The new name is safe from a power cut only once its directory is synced.
    try (FileChannel directory = FileChannel.open(draft.getParent())) {
      directory.force(true);
    } catch (IOException unsupported) {
      // Windows and some file systems cannot sync a directory.
    }
  }

  @Override
  public void close() throws IOException {
    channel.close();
    Files.deleteIfExists(draft);
  }
}
