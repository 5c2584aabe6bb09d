*** Settings ***
Documentation       A reset that only clears what is in memory is undone by the next start.
Library             sessionspec.Keywords


*** Test Cases ***
What was reset stays away through a crash and a restart
    [Tags]    RESET-1    since.1.1
    A session "chat" with 2 turns
    The implementation restarts
    "chat" is reset
    "chat" takes a turn
    The implementation is killed
    "chat" holds its conversation
    The implementation restarts
    "chat" holds its conversation
    The next turn bears that out
