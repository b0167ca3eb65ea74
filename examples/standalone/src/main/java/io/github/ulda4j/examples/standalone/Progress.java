package io.github.ulda4j.examples.standalone;

import java.io.Console;
import java.time.Duration;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** One line on the terminal that is written over as work goes on. With no terminal it is silent. */
final class Progress implements AutoCloseable {
  private static final long REDRAW_NANOS = Duration.ofMillis(100).toNanos();

  private final @Nullable Console terminal;
  private int width;
  private long nextDraw = System.nanoTime();

  Progress() {
    // Without this, Java 22 to 24 also give a console to a program whose output is redirected.
    System.setProperty("jdk.console", "java.base");
    terminal = System.console();
  }

  boolean isOnTerminal() {
    return terminal != null;
  }

  /** Returns what shows a count of records after a word such as "Exported". */
  LongConsumer counting(String done) {
    return count -> {
      if (System.nanoTime() - nextDraw >= 0) {
        nextDraw = System.nanoTime() + REDRAW_NANOS;
        show(done + " " + records(count) + "...");
      }
    };
  }

  static String records(long count) {
    return count + (count == 1 ? " record" : " records");
  }

  void show(String line) {
    if (terminal != null) {
      terminal.printf("\r%s\r%s", " ".repeat(width), line).flush();
      width = line.length();
    }
  }

  void clear() {
    show("");
  }

  @Override
  public void close() {
    clear();
  }
}
