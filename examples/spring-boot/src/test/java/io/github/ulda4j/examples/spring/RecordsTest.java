package io.github.ulda4j.examples.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class RecordsTest {
  @RegisterExtension static final RunningApplication application = new RunningApplication();
  private static final Reply NOT_FOUND = Reply.refused(ErrorCode.NOT_FOUND);
  private static final Reply READ_ONLY = Reply.refused(ErrorCode.INVALID_PROOF);

  private final Device ann = application.signUp();
  private final Device stranger = application.signUp();
  private final UldaClient author = ann.connect();
  private final OwnedRecord note = author.create(OwnedRecord.random());
  private final String share = "records/" + note.id() + "/readers/" + stranger.name;

  @Test
  void aNewDeviceFindsEveryRecordOfItsTenantAndNoOther() {
    List<OwnedRecord> all = new ArrayList<>(List.of(note));
    all.addAll(
        author.create(Stream.generate(OwnedRecord::random).limit(RecordRoutes.PAGE).toList()));
    stranger.connect().create(OwnedRecord.random());
    Device phone = new Device(application, ann.name).logIn();

    assertThat(phone.records())
        .containsExactlyInAnyOrderElementsOf(all.stream().map(OwnedRecord::id).toList());
    assertThat(phone.connect().read(note.id())).containsExactly(note.current());
    assertThat(phone.status("GET", "records?cursor=nonsense")).isEqualTo(400);
  }

  @Test
  void byDefaultARecordThatWasJustCreatedIsNoOrphan() {
    assertThat(ann.clearOrphan(note.id())).isZero();
  }

  @Test
  void aShareLetsOneUserReadAndWatchOneRecord() {
    OwnedRecord secret = author.create(OwnedRecord.random());
    UldaClient reader = stranger.connect();
    assertThat(stranger.status("PUT", share)).isEqualTo(404);
    assertThat(reader.call(Command.read(note.id()))).isEqualTo(NOT_FOUND);

    assertThat(ann.status("PUT", share)).isEqualTo(204);

    assertThat(stranger.json("GET", "shared"))
        .extracting(JsonNode::stringValue)
        .containsExactly(Long.toString(note.id()));
    assertThat(reader.read(note.id())).containsExactly(note.current());
    author.update(note.advance());
    assertThat(reader.awaitChange()).isEqualTo(Notification.of(note.current()));
    assertThat(reader.call(Command.update(List.of(note.candidate())))).isEqualTo(READ_ONLY);
    assertThat(reader.call(Command.read(secret.id()))).isEqualTo(NOT_FOUND);
    assertThat(application.addMember(stranger).connect().call(Command.read(note.id())))
        .isEqualTo(NOT_FOUND);
  }

  @Test
  void aWatcherGetsNoChangeAfterItsShareIsTakenBack() {
    ann.status("PUT", share);
    UldaClient reader = stranger.connect();
    reader.read(note.id());
    author.update(note.advance());
    reader.awaitChange();

    assertThat(ann.status("DELETE", share)).isEqualTo(204);
    author.update(note.advance());

    reader.awaitDisconnect();
    assertThat(reader.takeChanges()).isEmpty();
    assertThat(stranger.connect().call(Command.read(note.id()))).isEqualTo(NOT_FOUND);
  }

  @Test
  void aShareGoesWithItsRecord() {
    assertThat(ann.status("PUT", share)).isEqualTo(204);

    author.delete(note.deletion());

    await().until(() -> stranger.json("GET", "shared").isEmpty());
  }

  @Test
  void aLinkLetsAVisitorReadItsCopyAndNothingElse() {
    OwnedRecord copy = author.create(OwnedRecord.random());
    assertThat(stranger.status("POST", "links?seconds=600&copy=" + copy.id())).isEqualTo(404);
    assertThat(ann.status("POST", "links?seconds=0&copy=" + copy.id())).isEqualTo(400);

    UldaClient visitor = application.connect(link(copy, 600));

    assertThat(visitor.read(copy.id())).containsExactly(copy.current());
    assertThat(visitor.call(Command.read(note.id()))).isEqualTo(NOT_FOUND);
    assertThat(visitor.call(Command.update(List.of(copy.candidate())))).isEqualTo(READ_ONLY);
    assertThat(visitor.call(Command.create(List.of(OwnedRecord.random().current()))))
        .isEqualTo(READ_ONLY);
    assertThatThrownBy(UldaClient.builder(application.uri()).auth("link", "wrong")::connect)
        .isInstanceOf(ConnectionRefusedException.class);
  }

  @Test
  void aLinkAndItsCopyExpireTogether() {
    OwnedRecord copy = author.create(OwnedRecord.random());

    ClientBuilder visitor = link(copy, 1);

    assertThat(author.awaitChange().deleted()).containsExactly(copy.id());
    assertThatThrownBy(visitor::connect).isInstanceOf(ConnectionRefusedException.class);
    assertThat(ann.records()).containsExactly(note.id());
    await().until(() -> application.database.count("links WHERE record = " + copy.id()) == 0);
  }

  private ClientBuilder link(OwnedRecord copy, int seconds) {
    JsonNode link = ann.json("POST", "links?copy=" + copy.id() + "&seconds=" + seconds);
    return UldaClient.builder(application.uri()).auth("link", link.get("token").stringValue());
  }
}
