package io.github.ulda4j.examples.notes.browser;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;

/** Finds programs on PATH. Given a browser and its driver, Selenium downloads nothing. */
final class Programs {
  private Programs() {}

  /** Returns the first program that has one of these names. */
  static File find(String... names) {
    String path = Objects.requireNonNullElse(System.getenv("PATH"), "");
    return Stream.of(path.split(File.pathSeparator))
        .flatMap(directory -> Stream.of(names).map(name -> Path.of(directory, name)))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(() -> new IllegalStateException(names[0] + " is not on PATH"))
        .toFile();
  }
}
