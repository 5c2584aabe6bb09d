Feature: CRASH: a kill costs only what was in flight
  The crash here is a killed process. A machine that loses power is beyond what a harness can stage.

  @CRASH-1 @must @needs.durable @needs.open @needs.history|model
  Rule: A kill loses only what was not acknowledged
    A save that empties the file before it writes, or a buffer that waits for shutdown, loses the past along with the
    present. The interrupted turn may be kept or dropped.
    Source: https://github.com/HKUDS/nanobot/pull/3312
    Source: https://github.com/NousResearch/hermes-agent/issues/92079

    Scenario: A kill right after a turn
      Given a session "A" with 2 turns
      When the implementation is killed
      Then "A" holds its conversation

    Scenario: Two kills in mid-turn
      Given a session "A" with 2 turns
      When the implementation is killed in a turn of "A"
      And "A" takes a turn
      And the implementation is killed in a turn of "A"
      Then "A" holds its conversation

    @since.1.1
    Scenario Outline: A kill while a turn is held <place>
      Given a session "A" with 5 turns
      When the implementation is killed while "A" is held <place>
      Then "A" holds its conversation

      Examples:
        | place            |
        | in a tool call   |
        | at a tool result |
        | at a summary     |
        | at a retry       |
        | at the backend   |

    @since.1.1
    Scenario: A kill in a turn of an old session
      Given an old session "A"
      When the implementation is killed in a turn of "A"
      Then "A" holds its conversation

  @CRASH-2 @must @needs.durable @needs.files|damage @needs.open @needs.history|model
  Rule: After a torn last record, later turns are readable
    The next record was appended straight after the fragment, and the joined line was skipped on every load.
    Source: https://github.com/PrimeIntellect-ai/prime-agent/issues/928

    Scenario: A turn follows half a record
      Given a session "A" with 2 turns
      When the last record of "A" is torn
      And "A" takes a turn
      Then "A" holds its conversation

  @CRASH-3 @must @needs.durable @needs.open @needs.history|model
  Rule: Under load and kills, the store holds exactly what it acknowledged
    Every acknowledged turn is there once, in its writer's order. Nothing that was refused is there, and what was in
    flight may be either.
    Source: https://github.com/HKUDS/nanobot/pull/3312
    Source: https://github.com/can1357/oh-my-pi/pull/7444

    Scenario: Writers are killed at random moments
      When "A" and "B" are written under load, with kills at random moments
      Then "A" holds its conversation
      And "B" holds its conversation
