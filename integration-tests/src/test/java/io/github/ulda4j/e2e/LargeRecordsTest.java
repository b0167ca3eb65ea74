package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.NOT_FOUND;
import static io.github.ulda4j.ErrorCode.TOO_LARGE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.Fragment;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LargeRecordsTest extends OnEveryTransport {
  @Test
  void aLargeReadStaysWithItsVersionAndHearsOfTheNext() {
    UldaClient author = connect();
    UldaClient reader = connect();
    OwnedRecord record = author.create(OwnedRecord.random(2 * MIB + 5));
    Entry pinned = record.current();
    assertRefused(reader, Command.read(record.id()), TOO_LARGE);

    for (int offset = 0; offset < pinned.payload().length; ) {
      Fragment fragment = reader.call(Command.readFragment(record.id(), offset)).fragment();
      int end = offset + fragment.entry().payload().length;
      Entry piece =
          new Entry(
              record.id(), pinned.witness(), Arrays.copyOfRange(pinned.payload(), offset, end));
      assertThat(fragment).isEqualTo(new Fragment(piece, pinned.payload().length, offset));
      if (offset == 0) {
        author.update(record.advance(bytes(2 * MIB)));
      }
      offset = end;
    }

    assertThat(reader.awaitChange())
        .isEqualTo(new Notification(List.of(record.current()), List.of(), true));
    assertThat(reader.readLarge(record.id())).isEqualTo(record.current());
  }

  @Test
  void anUploadMayMixLargeSmallAndEmptyRecords() {
    UldaClient client = connect();

    List<OwnedRecord> records =
        client.create(Stream.of(0, 2 * MIB, 10, 200_000, 0).map(OwnedRecord::random).toList());

    assertThat(each(records, record -> client.readLarge(record.id())))
        .isEqualTo(each(records, OwnedRecord::current));
  }

  @Test
  void anOrdinaryCommandCanShrinkOrDeleteALargeRecord() {
    UldaClient client = connect();
    OwnedRecord shrunk = client.create(OwnedRecord.random(2 * MIB));
    OwnedRecord removed = client.create(OwnedRecord.random(2 * MIB));

    assertThat(client.call(Command.delete(List.of(removed.deletion(), shrunk.advance()))))
        .isEqualTo(Reply.OK);

    assertStored(client, List.of(shrunk));
    assertRefused(client, Command.readFragment(removed.id(), 0), NOT_FOUND);
  }

  @Test
  void aWatcherThatCannotTakeFragmentsIsDisconnectedRatherThanLeftStale() {
    UldaClient author = connect();
    UldaClient old = ulda.client().transport(transport).withoutFragments().connect();
    OwnedRecord record = author.create(OwnedRecord.random());
    old.read(record.id());

    author.update(record.advance(bytes(2 * MIB)));

    assertThat(old.awaitDisconnect()).startsWith("transport");
    assertThat(old.takeChanges()).isEmpty();
  }
}
