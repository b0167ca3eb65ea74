package io.github.ulda4j.checks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The project's own files. */
final class Project {
  static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  private Project() {}

  /** Returns the text of each file that a glob matches, by its path from the root. */
  static Map<String, String> files(String glob) throws IOException {
    var matcher = ROOT.getFileSystem().getPathMatcher("glob:" + glob);
    Map<String, String> files = new TreeMap<>();
    try (Stream<Path> all = Files.walk(ROOT)) {
      for (Path file : all.map(ROOT::relativize).filter(matcher::matches).toList()) {
        files.put(file.toString(), Files.readString(ROOT.resolve(file)));
      }
    }
    return files;
  }
}
