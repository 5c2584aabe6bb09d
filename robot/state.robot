*** Settings ***
Documentation       A process that sets one name writes the others back as it never read them.
Library             sessionspec.Keywords


*** Test Cases ***
Names that were set in different processes all keep their values
    [Tags]    STATE-1    since.1.1
    A session "cart" with 1 turn
    "cart" sets "city" in its state
    The implementation is killed
    "cart" sets "size" in its state
    "cart" takes a turn
    The implementation restarts
    "cart" holds its state
