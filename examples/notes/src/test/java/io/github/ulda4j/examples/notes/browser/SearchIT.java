package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.EDITOR;
import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Finding words, in notes that are longer than the part that the editor draws. */
class SearchIT extends BrowserFixture {
  private static final String FIND = Keys.chord(Keys.CONTROL, "f");
  private static final String FILLER = "\nNothing to see on this line".repeat(1000);
  private static final String LINE_OF_MATCH_IN_VIEW =
      EDITOR
          + """
          const match = editor.dom.querySelector('.current');
          const { top, bottom } = editor.scrollDOM.getBoundingClientRect();
          const box = match?.getBoundingClientRect();
          return box?.top >= top && box.bottom <= bottom ? match.closest('.cm-line').textContent : null;
          """;

  @Test
  void findReachesEveryLineOfALongNote() throws Exception {
    first.addNote("Diary").paste(FILLER + "\nThe Key is under the mat" + FILLER + "\nspare key");

    first.resize(1200, 680).typeAtStart(FIND).keys("key").await("#found", "1 of 2");
    awaitMatchIn("The Key is under the mat");
    first.screenshot("search");
    first.keys(Keys.ENTER).await("#found", "2 of 2");
    awaitMatchIn("spare key");
    first.resize(360, 640).click("#previous").await("#found", "1 of 2");
    awaitMatchIn("The Key is under the mat");
    first.screenshot("search-narrow");
  }

  @Test
  void itListsTheNotesWhoseTextOrFilesMatchAndStepsThroughThem() throws Exception {
    first.addNote("Tax\nrent paid").addNote("Flat").attach(file("Rent.pdf", 1));
    first.await("#files .name", "Rent.pdf").addNote("Recipes");

    first.click("#query").keys("rent").await("#notes strong", "Flat", "Tax");
    first.await("#found", "2 notes").keys(Keys.ENTER).awaitText("Flat");
    first.keys(Keys.ENTER).await("#found", "1 of 1");
    awaitMatchIn("rent paid");

    first.keys(Keys.ESCAPE).await("#notes strong", "Recipes", "Flat", "Tax");
    first.keys("bill").awaitText("Tax\nbill paid");
  }

  @Test
  void whatIsTypedIsSoughtAsItStands() {
    first.addNote("Menu").paste("\nCafe\u0301 (2.50)\nCafé (2x50)");

    first.click("#query").keys("É (2.5").await("#found", "1 of 1");
    first.keys("[").await("#found", "No match").await("#notes strong");
  }

  @Test
  void aNewNoteEndsTheSearch() {
    first.addNote("One").click("#query").keys("one").await("#found", "1 of 1");

    first.addNote("Two").await("#notes strong", "Two", "One");
  }

  private void awaitMatchIn(String line) {
    eventually(() -> assertThat(first.run(LINE_OF_MATCH_IN_VIEW)).isEqualTo(line));
  }
}
