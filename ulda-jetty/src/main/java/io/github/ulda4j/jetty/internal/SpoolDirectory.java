package io.github.ulda4j.jetty.internal;

import io.github.ulda4j.internal.concurrency.Disk;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Files that only this process can reach. Each is created for its owner alone and unlinked once it
 * is open, so the system frees it however the process ends.
 */
final class SpoolDirectory implements Disk {
  private static final Logger LOG = LoggerFactory.getLogger("io.github.ulda4j");
  private static final int SMALL_BYTES = 4 << 20;

  /** The JDK copies each read and write through native memory of the same size. */
  private static final int CALL_BYTES = 64 << 10;

  private final Path directory;
  private final Executor threads;
  private final Set<UnlinkedFile> open = ConcurrentHashMap.newKeySet();

  private SpoolDirectory(Path directory, Executor threads) {
    this.directory = directory;
    this.threads = threads;
  }

  /**
   * Opens the temporary directory, or {@code /var/tmp} if files there would be memory, of which the
   * spool could then take 16 GiB. Returns null, and logs why, if neither will do.
   */
  static @Nullable SpoolDirectory openDefault(Executor threads) {
    return openFirstOnDisk(
        List.of(Path.of(System.getProperty("java.io.tmpdir")), Path.of("/var/tmp")), threads);
  }

  static @Nullable SpoolDirectory openFirstOnDisk(List<Path> directories, Executor threads) {
    for (Path directory : directories) {
      if (!isInMemory(directory)) {
        return open(directory, threads);
      }
    }
    LOG.warn(
        "Large transfers stay in the heap, since the temporary directories are in memory: name a spool directory on a disk");
    return null;
  }

  private static boolean isInMemory(Path directory) {
    try {
      return Set.of("tmpfs", "ramfs", "devtmpfs").contains(Files.getFileStore(directory).type());
    } catch (IOException absent) {
      // It would be made within its parent.
      Path parent = directory.toAbsolutePath().getParent();
      return parent != null && isInMemory(parent);
    }
  }

  /** Returns null, and logs why, if no file can be made there. */
  static @Nullable SpoolDirectory open(Path directory, Executor threads) {
    SpoolDirectory spool = new SpoolDirectory(directory, threads);
    try {
      spool.create().close();
      return spool;
    } catch (IOException unusable) {
      LOG.warn(
          "Large transfers stay in the heap, since the spool directory cannot be used: {}",
          unusable.toString());
      return null;
    }
  }

  @Override
  public File create() throws IOException {
    if (!Files.isDirectory(directory)) {
      Files.createDirectories(directory);
    }
    Path path = Files.createTempFile(directory, "ulda-", ".spool");
    UnlinkedFile file = null;
    try {
      file = new UnlinkedFile(new RandomAccessFile(path.toFile(), "rw"));
      Files.delete(path);
    } catch (IOException failure) {
      if (file != null) {
        file.close();
      }
      Files.deleteIfExists(path);
      throw failure;
    }
    open.add(file);
    return file;
  }

  @Override
  public void execute(Runnable task) {
    threads.execute(task);
  }

  @Override
  public long smallBytes() {
    return SMALL_BYTES;
  }

  /** Closes the files that a stopped server has left. */
  void closeAll() {
    for (UnlinkedFile file : open) {
      try {
        file.close();
      } catch (IOException failure) {
        LOG.debug("Could not close a spool file: {}", failure.toString());
      }
    }
  }

  /** It is no FileChannel, which one reader's interrupt would close for all the others. */
  private final class UnlinkedFile implements File {
    private final RandomAccessFile file;

    UnlinkedFile(RandomAccessFile file) {
      this.file = file;
    }

    @Override
    public void write(long position, byte[] bytes, int offset, int length) throws IOException {
      file.seek(position);
      for (int done = 0; done < length; done += CALL_BYTES) {
        file.write(bytes, offset + done, Math.min(CALL_BYTES, length - done));
      }
    }

    @Override
    public void read(long position, byte[] target) throws IOException {
      file.seek(position);
      for (int done = 0; done < target.length; done += CALL_BYTES) {
        file.readFully(target, done, Math.min(CALL_BYTES, target.length - done));
      }
    }

    @Override
    public void close() throws IOException {
      open.remove(this);
      file.close();
    }
  }
}
