package io.github.ulda4j.simulation;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.internal.concurrency.Disk;
import io.github.ulda4j.internal.protocol.Command;
import java.util.Arrays;

/** One server's spool directory, which can fill up and fail. */
final class SpoolDisk implements Disk {
  private final Server server;
  private final World world;
  private int openFiles;

  SpoolDisk(Server server) {
    this.server = server;
    this.world = server.world;
  }

  int openFiles() {
    return openFiles;
  }

  @Override
  public File create() {
    server.threads.checkMayBlockOnFiles();
    failIfFull();
    openFiles++;
    return new SimulatedFile();
  }

  @Override
  public void execute(Runnable task) {
    server.threads.runOnFiles(task);
  }

  @Override
  public long smallBytes() {
    return world.scenario.smallTransferBytes;
  }

  /** A read turns to the heap instead, so only the steps of uploads have an excuse. */
  private void failIfFull() {
    if (world.strikes(Fault.DISK_IS_FULL)) {
      server.arrivals.excuseAwaited(Op::isUploadStep, ErrorCode.TOO_LARGE);
      throw new Injected();
    }
  }

  private final class SimulatedFile implements File {
    private byte[] content = {};

    @Override
    public void write(long position, byte[] bytes, int offset, int length) {
      server.threads.checkMayBlockOnFiles();
      failIfFull();
      content = Arrays.copyOf(content, Math.max(content.length, (int) position + length));
      System.arraycopy(bytes, offset, content, (int) position, length);
    }

    @Override
    public void read(long position, byte[] target) {
      server.threads.checkMayBlockOnFiles();
      if (world.strikes(Fault.DISK_FAILS_TO_READ)) {
        server.arrivals.excuseAwaited(
            op -> op.command instanceof Command.Commit || op.isFragment(), ErrorCode.STORAGE_ERROR);
        throw new Injected();
      }
      world.note(Milestone.READ_FROM_THE_SPOOL);
      System.arraycopy(content, (int) position, target, 0, target.length);
    }

    @Override
    public void close() {
      server.threads.checkMayBlockOnFiles();
      content = null;
      openFiles--;
    }
  }
}
