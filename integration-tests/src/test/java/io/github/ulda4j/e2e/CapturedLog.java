package io.github.ulda4j.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Takes the place of standard error, where the tests' logger writes. */
final class CapturedLog extends PrintStream {
  private final PrintStream original = System.err;
  private final AtomicInteger failures = new AtomicInteger();
  private volatile boolean broken;

  CapturedLog() {
    super(new ByteArrayOutputStream(), true, UTF_8);
    System.setErr(this);
  }

  String text() {
    return ((ByteArrayOutputStream) out).toString(UTF_8);
  }

  List<String> linesWith(String words) {
    return text().lines().filter(line -> line.contains(words)).toList();
  }

  /** Makes the logger throw at each of the server's own lines, and returns their count. */
  AtomicInteger breakDown() {
    broken = true;
    return failures;
  }

  @Override
  public void println(String line) {
    if (broken && line.contains("io.github.ulda4j - ")) {
      failures.incrementAndGet();
      throw new IllegalStateException("the log is broken");
    }
    super.println(line);
  }

  @Override
  public void close() {
    System.setErr(original);
  }
}
