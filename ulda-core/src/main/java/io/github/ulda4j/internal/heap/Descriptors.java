package io.github.ulda4j.internal.heap;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/**
 * Divides the file descriptors that the process may have, as {@code ulimit -n} sets them. Without a
 * free one no socket can be accepted, and so not even a health check is answered.
 */
public final class Descriptors {
  private static final long MAX =
      ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
              && unix.getMaxFileDescriptorCount() > 0
          ? unix.getMaxFileDescriptorCount()
          : Integer.MAX_VALUE;

  /** These are left to the JVM, the storage and the host. */
  private static final long FOR_OTHERS = Math.min(MAX / 2, 64 + MAX / 32);

  private Descriptors() {}

  /** Returns how many files the spool may have open. */
  public static long forFiles() {
    return MAX / 8;
  }

  /** Returns how many sockets a port may have open. */
  public static long forSockets() {
    return MAX - FOR_OTHERS - forFiles();
  }

  /** Returns how many connections leave sockets for polling, for refusals and for health checks. */
  public static long forConnections() {
    return forSockets() - forSockets() / 8;
  }
}
