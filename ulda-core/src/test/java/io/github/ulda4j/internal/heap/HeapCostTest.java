package io.github.ulda4j.internal.heap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.internal.settings.Settings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Asks JVMs with other heaps and collectors what things cost there. None fills its heap. */
class HeapCostTest {
  @ParameterizedTest
  @CsvSource({
    "-XX:+UseG1GC -Xmx256m, 1100000, 2097152",
    "-XX:+UseG1GC -Xmx1g, 524272, 524272",
    "-XX:+UseG1GC -Xmx1g, 524273, 1048576",
    "-XX:+UseG1GC -Xmx1g -XX:G1HeapRegionSize=4m, 2100000, 4194304",
    "-XX:+UseG1GC -Xmx32g, 8500000, 16777216",
    "-XX:+UseG1GC -Xmx32g, 1100000, 1100000",
    "-XX:+UseSerialGC -Xmx1g, 8500000, 8500000",
    "-XX:+UseParallelGC -Xmx1g, 8500000, 8500000",
    "-XX:+UseZGC -Xmx256m, 1100000, 2097152",
    "-XX:+UseZGC -Xmx1g, 1100000, 1100000",
    "-XX:+UseZGC -Xmx1g, 8500000, 10485760"
  })
  void anArrayCostsWhatTheCollectorGivesIt(String options, long length, long cost)
      throws Exception {
    assertThat(run(options, Footprint.class, length)).isEqualTo(Long.toString(cost));
  }

  @ParameterizedTest
  @CsvSource({
    "-XX:+UseG1GC -Xmx256m, 26",
    "-XX:+UseG1GC -Xmx1g, 107",
    "-XX:+UseG1GC -Xmx32g, 256",
    "-XX:+UseSerialGC -Xmx1g, 100",
    "-XX:+UseZGC -Xmx256m, 26"
  })
  void theDefaultLimitsAgreeAndAdmitTheirLargestRecord(String options, long mebibytes)
      throws Exception {
    assertThat(Long.parseLong(run(options, LargestRecord.class, 0)) >> 20)
        .isGreaterThanOrEqualTo(mebibytes);
  }

  private static String run(String options, Class<?> main, long argument) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(options.split(" ")));
    command.addAll(
        List.of("-Xms16m", "-Xlog:disable", "-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(main.getName(), Long.toString(argument)));
    Process jvm = new ProcessBuilder(command).start();
    String output = new String(jvm.getInputStream().readAllBytes(), UTF_8);
    String errors = new String(jvm.getErrorStream().readAllBytes(), UTF_8);
    assertThat(jvm.waitFor()).as(errors).isZero();
    return output;
  }

  static final class Footprint {
    private Footprint() {}

    public static void main(String[] arguments) {
      System.out.print(HeapCost.footprint(Long.parseLong(arguments[0])));
    }
  }

  /** Sets every limit to its default, so that a contradiction among them is an error. */
  static final class LargestRecord {
    private LargestRecord() {}

    public static void main(String[] arguments) {
      Map<Limit, Long> limits =
          Stream.of(Limit.values()).collect(toMap(l -> l, Limit::defaultValue));
      Settings settings =
          new Settings(
              limits,
              Map.of(),
              WitnessVerifier.compactV1(),
              null,
              null,
              null,
              null,
              null,
              null,
              null,
              null,
              Path.of(System.getProperty("java.io.tmpdir")));
      System.out.print(settings.limit(Limit.RECORD_BYTES));
    }
  }
}
