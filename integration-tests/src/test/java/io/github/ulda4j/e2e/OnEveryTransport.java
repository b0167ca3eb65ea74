package io.github.ulda4j.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import io.github.ulda4j.testkit.UldaServerExtension;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs each test of a subclass against a real server, once for each way to reach it. */
@ParameterizedClass
@EnumSource(Transport.class)
abstract class OnEveryTransport {
  static final int MIB = 1 << 20;
  static final long ABSENT = Long.MAX_VALUE;
  static final byte[] EMPTY = {};

  @RegisterExtension final UldaServerExtension ulda = new UldaServerExtension();
  @Parameter Transport transport;

  UldaClient connect() {
    return ulda.client().transport(transport).connect();
  }

  UldaClient watcherOf(List<OwnedRecord> records) {
    UldaClient watcher = connect();
    assertStored(watcher, records);
    return watcher;
  }

  static List<OwnedRecord> records(int count) {
    return Stream.generate(OwnedRecord::random).limit(count).toList();
  }

  static <T> List<T> each(List<OwnedRecord> records, Function<OwnedRecord, T> value) {
    return records.stream().map(value).toList();
  }

  static <T> List<T> concat(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }

  static long[] ids(List<OwnedRecord> records) {
    return records.stream().mapToLong(OwnedRecord::id).toArray();
  }

  static byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    ThreadLocalRandom.current().nextBytes(bytes);
    return bytes;
  }

  static Command update(Entry... entries) {
    return Command.update(List.of(entries));
  }

  static void assertRefused(UldaClient client, Command command, ErrorCode code) {
    assertThat(client.call(command)).isEqualTo(Reply.refused(code));
  }

  /** Reads the records, which also makes the client watch them. */
  static void assertStored(UldaClient client, List<OwnedRecord> records) {
    for (int at = 0; at < records.size(); at += 64) {
      List<OwnedRecord> page = records.subList(at, Math.min(at + 64, records.size()));
      assertThat(client.read(ids(page))).isEqualTo(each(page, OwnedRecord::current));
    }
  }
}
