*** Settings ***
Documentation       A live process repairs an odd message, and the next one reads it from the store as it was.
Library             sessionspec.Keywords


*** Test Cases ***
A session whose reply broke off is usable in every later process
    [Tags]    POISON-1    since.1.1
    A session "work" with 1 turn
    "work" takes a turn that meets a stream that breaks in its text
    The implementation is killed
    "work" takes a turn
    The implementation restarts
    "work" holds its conversation
    The next turn bears that out
