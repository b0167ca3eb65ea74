package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whatever goes wrong, what was typed ends up in the note, once. */
class RecoveryIT extends BrowserFixture {
  private static final IOException LOST = new IOException("a failure that the test injected");

  @Test
  void aConflictKeepsWhatBothWindowsTyped() {
    first.addNote("Plan");
    Page second = anotherWindow();

    try (Fault held = storage.before(Call.APPLY).holdOnce()) {
      first.type(" for May");
      held.awaitHits(1);
      second.typeAtStart("Our ").awaitText("Our Plan").await("#status", "Saving…");
    }

    bothShow("Our Plan for May", second);
  }

  @Test
  void twoWindowsTypingAtTheSamePlaceKeepEachWordOnce() {
    first.addNote("Words");
    Page second = anotherWindow();
    String typist =
        """
        const editor = document.querySelector('#text');
        const type = (word) => {
          editor.value += ` ${arguments[0]}${word}`;
          editor.dispatchEvent(new Event('input'));
          if (word < 99) setTimeout(type, 10, word + 1);
        };
        window.start = new BroadcastChannel('start');
        start.onmessage = () => type(0);
        """;
    first.run(typist, "a");
    second.run(typist + "new BroadcastChannel('start').postMessage('');", "b");

    List<String> words =
        IntStream.range(0, 200).mapToObj(i -> (i < 100 ? "a" : "b") + i % 100).toList();
    eventually(
        () ->
            assertThat(first.text().substring("Words ".length()).split(" "))
                .containsExactlyInAnyOrderElementsOf(words));
    bothShow(first.text(), second);
  }

  @Test
  void anAttachmentIsListedOnceThoughItsRepliesWereLost(@TempDir Path files) throws Exception {
    first.addNote("Photos");
    Page second = anotherWindow();

    Fault created = storage.after(Call.CREATE).failOnce(LOST);
    Fault listed = storage.after(Call.APPLY).failOnce(LOST);
    first.attach(Files.write(files.resolve("gate.jpg"), new byte[2 << 20]));

    created.awaitHits(1);
    listed.awaitHits(1);
    first.await("progress").awaitSaved().await("#files .name", "gate.jpg");
    second.await("#files .name", "gate.jpg");
  }

  @Test
  void typingWhileTheServerRestartsIsMerged() throws Exception {
    first.addNote("Tools\nsaw");
    Page second = anotherWindow();

    server.stop();
    first.type("\nchisel").await("#status", "Offline, changes kept");
    second.typeAtStart("Shed ").await("#status", "Offline, changes kept");
    startServer();

    bothShow("Shed Tools\nsaw\nchisel", second);
    second.reload().awaitText("Shed Tools\nsaw\nchisel");
  }

  @Test
  void aWriteWhoseReplyWasLostIsNotAddedTwice() {
    first.addNote("Count ");
    Page second = anotherWindow();

    Fault lost = storage.after(Call.APPLY).failOnce(LOST);
    first.type("123");

    lost.awaitHits(1);
    bothShow("Count 123", second);
  }

  @Test
  void aWriteThatFailedWithoutAReplyIsMadeAgain() {
    first.addNote("Count ");
    Page second = anotherWindow();

    Fault lost = storage.before(Call.APPLY).failOnce(LOST);
    first.type("1");

    lost.awaitHits(1);
    bothShow("Count 1", second);
  }

  @Test
  void aNewNoteAppearsOnceThoughTheRepliesToCreatingAndListingItWereLost() {
    Page second = anotherWindow();

    Fault created = storage.after(Call.CREATE).failOnce(LOST);
    Fault listed = storage.after(Call.APPLY).failOnce(LOST);
    first.click("#new").type("Only one");

    created.awaitHits(1);
    listed.awaitHits(1);
    bothShow("Only one", second);
    second.await("#notes strong", "Only one");
  }

  @Test
  void aReloadKeepsTextThatWasNotSavedYet() {
    first.addNote("Draft");
    Page second = anotherWindow();

    try (Fault held = storage.before(Call.APPLY).holdOnce()) {
      first.type(" of a letter");
      held.awaitHits(1);
      first.reload();
    }

    bothShow("Draft of a letter", second);
  }

  @Test
  void aNoteDeletedWhileTheOtherWindowTypesComesBack() {
    first.addNote("Ideas");
    Page second = anotherWindow();

    try (Fault held = storage.before(Call.APPLY).holdOnce()) {
      second.deleteNote();
      held.awaitHits(1);
      first.type(": a pond");
    }

    bothShow("Ideas: a pond", second);
  }

  @Test
  void aDeletedNoteStaysInTheOtherEditorAndCanBeKept() {
    first.addNote("Ideas");
    Page second = anotherWindow().deleteNote();

    first.await("#restore", "Keep it").await("#notes strong").click("#restore");

    bothShow("Ideas", second);
  }

  @Test
  void aDeletionThatLosesToTypingIsCalledOff() {
    first.addNote("Ideas");
    Page second = anotherWindow();

    try (Fault held = storage.before(Call.APPLY).holdOnce()) {
      first.type("!");
      held.awaitHits(1);
      second.deleteNote();
    }

    bothShow("Ideas!", second);
    eventually(() -> assertThat(second.texts("#notice p").toString()).contains("not deleted"));
  }

  private void bothShow(String text, Page second) {
    first.awaitText(text).awaitSaved();
    second.awaitText(text).awaitSaved();
  }
}
