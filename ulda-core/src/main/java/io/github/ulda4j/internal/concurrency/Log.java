package io.github.ulda4j.internal.concurrency;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.storage.StorageException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * The server's log. It never throws, writes at most one line on a subject in ten seconds, and
 * unless the host opts in drops the messages of exceptions, because a plugin or driver may have
 * quoted data in them.
 */
public final class Log {
  private static final String NAME = "io.github.ulda4j";
  private static final Logger CLIENTS = LoggerFactory.getLogger(NAME + ".clients");
  private static final long QUIET_NANOS = SECONDS.toNanos(10);
  private static final int MAX_CAUSES = 8;

  private final Map<String, Subject> subjects;
  private final LongSupplier clock;
  private final Logger logger;
  private final boolean showsMessages;

  /** Ends each line. It names a connection, or is empty. */
  private final String suffix;

  /** Makes a log for a plugin of our own, which does not know its server. */
  public Log() {
    this(System::nanoTime, LoggerFactory.getLogger(NAME), false);
  }

  public Log(Environment environment, boolean showsMessages) {
    this(environment, LoggerFactory.getLogger(NAME), showsMessages);
  }

  public Log(Environment environment, Logger logger, boolean showsMessages) {
    this(environment::nanoTime, logger, showsMessages);
  }

  private Log(LongSupplier clock, Logger logger, boolean showsMessages) {
    this.showsMessages = showsMessages;
    this.clock = clock;
    this.logger = logger;
    this.subjects = new ConcurrentHashMap<>();
    this.suffix = "";
  }

  private Log(Log whole, String suffix) {
    this.showsMessages = whole.showsMessages;
    this.clock = whole.clock;
    this.logger = whole.logger;
    this.subjects = whole.subjects;
    this.suffix = suffix;
  }

  /** Returns this log, with the connection named in each line. */
  public Log about(String connectionId) {
    return new Log(this, " [connection " + connectionId + "]");
  }

  /**
   * Logs what happened to a client, if the host has turned those lines on. None of them is left
   * out.
   */
  void client(@Nullable String owner, Supplier<String> line) {
    try {
      if (CLIENTS.isDebugEnabled()) {
        CLIENTS.debug("{}{}{}", line.get(), suffix, owner == null ? "" : " [owner " + owner + "]");
      }
    } catch (Throwable brokenLogger) {
      // There is nowhere left to report this, and it must not harm the caller.
    }
  }

  /** Logs a line whose wording comes from a small, fixed set. */
  public void warn(String line) {
    write(Level.WARN, line, () -> line, null);
  }

  /** Logs a line that may vary, under a subject that does not. */
  public void warn(String subject, Supplier<String> line) {
    write(Level.WARN, subject, line, null);
  }

  /** Logs a line whose wording comes from a small, fixed set. */
  public void info(String line) {
    write(Level.INFO, line, () -> line, null);
  }

  /** Logs that {@code who} threw. */
  public void failure(String who, Throwable failure) {
    if (failure instanceof StorageException explained) {
      write(
          Level.WARN,
          who + explained.kind(),
          () -> who + " failed: " + explained.getMessage(),
          explained.getCause());
    } else {
      write(Level.ERROR, who + failure.getClass(), () -> who + " failed", failure);
    }
  }

  private void write(
      Level level, String subject, Supplier<String> line, @Nullable Throwable failure) {
    try {
      long skipped = subjects.computeIfAbsent(subject, s -> new Subject()).admit(clock.getAsLong());
      if (skipped >= 0) {
        logger
            .atLevel(level)
            .setCause(fitForLog(failure, MAX_CAUSES))
            .log(
                "{}{}{}",
                line.get(),
                suffix,
                skipped == 0 ? "" : " (and " + skipped + " more since the last such line)");
      }
    } catch (Throwable brokenLogger) {
      // There is nowhere left to report this, and it must not harm the caller.
    }
  }

  private @Nullable Throwable fitForLog(@Nullable Throwable failure, int depth) {
    if (failure == null || depth == 0) {
      return null;
    }
    // A message may quote a client, whose line breaks must not forge lines of the log.
    String text =
        showsMessages
            ? failure.toString().replaceAll("\\R|\\p{Cntrl}", " ")
            : failure.getClass().getName();
    Throwable copy = new Throwable(text, fitForLog(failure.getCause(), depth - 1));
    copy.setStackTrace(failure.getStackTrace());
    return copy;
  }

  private static final class Subject {
    @GuardedBy("this")
    private boolean written;

    @GuardedBy("this")
    private long writtenAt;

    @GuardedBy("this")
    private long skipped;

    /** Returns how many lines were skipped before this one, or -1 to skip it too. */
    synchronized long admit(long now) {
      if (written && now - writtenAt < QUIET_NANOS) {
        skipped++;
        return -1;
      }
      long before = skipped;
      written = true;
      writtenAt = now;
      skipped = 0;
      return before;
    }
  }
}
