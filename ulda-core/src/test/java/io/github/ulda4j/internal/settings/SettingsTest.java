package io.github.ulda4j.internal.settings;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.WitnessVerifier;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  @ParameterizedTest
  @ValueSource(longs = {107 << 20, 1_000_000_000})
  void theDefaultDeadlinesCarryTheLargestTransferInBase64AtTwentyKilobytesASecond(long bytes) {
    Map<Limit, Long> limits = new EnumMap<>(Limit.class);
    LimitDependency.ALL.forEach(pair -> limits.put(pair.outer(), 1L << 40));
    limits.keySet().removeIf(limit -> limit.maximum() < 1L << 40);
    limits.put(Limit.RECORD_BYTES, bytes);
    limits.put(Limit.UPLOAD_BYTES, bytes);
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
            Path.of(""));

    long seconds = bytes * 4 / 3 / 20_000;
    assertThat(NANOSECONDS.toSeconds(settings.nanos(Timeout.UPLOAD))).isGreaterThan(seconds);
    assertThat(NANOSECONDS.toSeconds(settings.nanos(Timeout.PIN))).isGreaterThan(seconds);
  }
}
