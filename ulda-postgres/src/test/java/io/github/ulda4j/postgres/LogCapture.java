package io.github.ulda4j.postgres;

import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;

/** Collects the logs of the adapter, the driver and the pool. */
final class LogCapture extends Handler implements AutoCloseable {
  final StringBuffer text = new StringBuffer();
  private final Logger root = Logger.getLogger("");
  private final Level before = root.getLevel();

  /** Below this level the driver traces the protocol, with every value that is sent. */
  LogCapture() {
    root.setLevel(Level.FINE);
    root.addHandler(this);
  }

  @Override
  public void publish(LogRecord record) {
    text.append(record.getLoggerName()).append(new SimpleFormatter().format(record));
  }

  @Override
  public void flush() {}

  @Override
  public void close() {
    root.removeHandler(this);
    root.setLevel(before);
  }
}
